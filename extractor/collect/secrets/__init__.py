"""How secrets are recognised. `collect.redact` takes them out."""
