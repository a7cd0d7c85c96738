"""Model back ends behind one protocol, and the metered client that every call goes through."""
