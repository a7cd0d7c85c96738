"""Model back ends behind one protocol, and the metered door that every call goes through."""
