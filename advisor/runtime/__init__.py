"""Code that ends up in generated flows. The engine reads it as text and never imports it."""
