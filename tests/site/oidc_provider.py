"""An OpenID Connect provider on loopback: discovery, the code flow with PKCE, signed tokens and user info."""

import base64
import hashlib
import secrets
import threading
import time
from contextlib import contextmanager
from urllib.parse import urlencode

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from flask import Flask, abort, redirect, request
from werkzeug.serving import make_server

CLIENT_ID, CLIENT_SECRET = "site", "dummy"


def application():
    app, key = Flask(__name__), rsa.generate_private_key(65537, 2048)
    grants, tokens = {}, {}

    @app.get("/.well-known/openid-configuration")
    def discovery():
        issuer = request.host_url.rstrip("/")
        endpoints = {f"{name}_endpoint": f"{issuer}/{name}" for name in ("authorization", "token", "userinfo")}
        return {"issuer": issuer, "jwks_uri": f"{issuer}/keys", **endpoints}

    @app.get("/keys")
    def keys():
        return {"keys": [{**jwt.algorithms.RSAAlgorithm.to_jwk(key.public_key(), as_dict=True), "kid": "only"}]}

    @app.route("/authorization", methods=["GET", "POST"])
    def authorization():
        if request.method == "GET":
            return "<form method=post><input name=user aria-label=User><button>Authorize</button></form>"
        grants[code := secrets.token_hex()] = {**request.args, **request.form}
        return redirect(f"{request.args['redirect_uri']}?{urlencode({'code': code, 'state': request.args['state']})}")

    @app.post("/token")
    def token():
        form = request.form
        grant = grants.pop(form["code"])
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        sent = (form["client_id"], form["client_secret"], form["redirect_uri"], challenge.decode())
        if sent != (CLIENT_ID, CLIENT_SECRET, grant["redirect_uri"], grant["code_challenge"]):
            abort(401)
        tokens[access := secrets.token_hex()] = person = {"sub": grant["user"], "email": f"{grant['user']}@example.com"}
        claims = {**person, "iss": discovery()["issuer"], "aud": CLIENT_ID, "exp": int(time.time()) + 600}
        claims |= {"iat": int(time.time()), **({"nonce": grant["nonce"]} if "nonce" in grant else {})}
        identity = jwt.encode(claims, key, "RS256", {"kid": "only"})
        return {"access_token": access, "token_type": "Bearer", "id_token": identity}

    @app.get("/userinfo")
    def userinfo():
        return tokens[request.authorization.token]

    return app


@contextmanager
def running():
    """Yields the site's settings for it."""
    server = make_server("127.0.0.1", 0, application(), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        issuer = f"http://127.0.0.1:{server.server_port}"
        yield {"OIDC_ISSUER": issuer, "OIDC_CLIENT_ID": CLIENT_ID, "OIDC_CLIENT_SECRET": CLIENT_SECRET}
    finally:
        server.shutdown()
