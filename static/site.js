// Conveniences only: every page works without this file.

const byId = (id) => document.getElementById(id);

async function copy(button) {
  const source = byId(button.dataset.copy);
  const text = source.value ?? [...source.querySelectorAll(".line")].map((line) => line.textContent).join("");
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // There is no clipboard API over plain HTTP.
    const holder = Object.assign(document.createElement("textarea"), { value: text, className: "unseen" });
    button.after(holder);
    holder.select();
    const copied = document.execCommand("copy");
    holder.remove();
    button.focus();
    if (!copied) return trouble("The browser did not allow copying. Select the text, or download it.");
  }
  button.textContent = byId("announcer").textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-copy]")) copy(target);
  if (target.matches("[data-back]")) history.back();
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
});

function trouble(message) {
  byId("trouble").textContent = message;
  byId("trouble").hidden = !message;
}

// A click that overtakes a reply waits its turn. That reply is then not shown, since it would undo the click.
const overtaken = new WeakSet();
document.addEventListener("htmx:confirm", ({ detail }) => overtaken.add(detail.elt));
document.addEventListener("htmx:beforeSend", ({ detail }) => overtaken.delete(detail.elt));

// An answer given while the scripts were still loading.
document.addEventListener("DOMContentLoaded", () => {
  const inputs = [...document.querySelectorAll("#work [hx-post] input")];
  inputs.find((input) => input.checked !== input.defaultChecked)?.dispatchEvent(new Event("change", { bubbles: true }));
});

let focusedBefore;
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  focusedBefore = document.activeElement.id;
  trouble("");
  if (!detail.isError) {
    if (detail.requestConfig.elt.id === "guide" && overtaken.has(detail.requestConfig.elt)) detail.shouldSwap = false;
    return;
  }
  const reply = new DOMParser().parseFromString(detail.xhr.responseText, "text/html");
  // A refusal or a conflict comes back as the same part of the page, with its message.
  if (reply.body.firstElementChild?.id === detail.target.id) detail.shouldSwap = true;
  else trouble(reply.getElementById("cause")?.textContent ?? "That did not work. Reload the page and try again.");
});
document.addEventListener("htmx:sendError", () => trouble("The server cannot be reached, so that was not saved."));
document.addEventListener("htmx:afterSettle", ({ target }) => {
  if (!target.dataset?.announce) return;
  byId("announcer").textContent = target.dataset.announce;
  if (focusedBefore && !byId(focusedBefore)) byId("pattern").focus({ preventScroll: true });
});

// The form that takes source

const intake = byId("intake");
const LITTER = /(^|\/)(\.git|node_modules|__pycache__|site-packages)\//;

async function filesUnder(entry) {
  const path = entry.fullPath.slice(1);
  if (entry.isFile) return [new File([await new Promise((done, fail) => entry.file(done, fail))], path)];
  const files = [];
  const reader = entry.createReader();
  while (!LITTER.test(`${path}/`)) {
    const entries = await new Promise((done, fail) => reader.readEntries(done, fail));
    if (!entries.length) break;
    files.push(...(await Promise.all(entries.map(filesUnder))).flat());
  }
  return files;
}

function choose(input, files) {
  const kept = new DataTransfer();
  for (const file of files) if (!LITTER.test(file.webkitRelativePath)) kept.items.add(file);
  if (kept.files.length < files.length || input.files.length !== files.length || input.files[0] !== files[0]) {
    input.files = kept.files;
  }
  const all = [...intake.querySelectorAll("[type=file]")].flatMap((picker) => [...picker.files]);
  byId("picked").textContent = all.length > 1 ? `${all.length.toLocaleString("en")} files` : (all[0]?.name ?? "");
  const limit = Number(intake.dataset.limit);
  const tooLarge = all.reduce((bytes, file) => bytes + file.size, 0) > limit;
  byId("source").setCustomValidity(tooLarge ? `The limit for one upload is ${limit / 1e6} MB.` : "");
}

if (intake) {
  const box = byId("source");
  const picker = intake.querySelector("[type=file]");
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) intake.requestSubmit();
  });
  intake.addEventListener("submit", () => intake.setAttribute("aria-busy", "true"));
  addEventListener("pageshow", () => intake.removeAttribute("aria-busy"));
  if (box.dataset.line) {
    const lines = box.value.split("\n");
    const line = Math.min(Number(box.dataset.line), lines.length) - 1;
    const start = lines.slice(0, line).reduce((length, text) => length + text.length + 1, 0);
    box.setSelectionRange(start, start + lines[line].length);
    box.scrollTop = (box.scrollHeight * (line - 3)) / lines.length;
  }
  if (picker) {
    intake.addEventListener("change", ({ target }) => target.files && choose(target, [...target.files]));
    document.addEventListener("dragover", (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      intake.classList.add("dropping");
    });
    document.addEventListener("dragleave", () => intake.classList.remove("dropping"));
    document.addEventListener("drop", async (event) => {
      const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
      if (!items.length) return;
      event.preventDefault();
      intake.classList.remove("dropping");
      const found = items.map((item) => (item.webkitGetAsEntry() ? filesUnder(item.webkitGetAsEntry()) : item.getAsFile()));
      choose(picker, (await Promise.all(found)).flat());
      if (!intake.elements.keep) intake.requestSubmit(); // replacing a plan's source takes a click
    });
  }
}
