"""A stand-in for `mempalace-mcp`, with its limits and its ways of failing. Run it with the file that is its palace."""

import hashlib
import json
import os
import re
import sys
from pathlib import Path

NAME = re.compile(r"[^\W_](?:[\w .'-]{0,126}[^\W_])?")


class Palace:
    def __init__(self, drawers=None, triples=None):
        self.drawers, self.triples = drawers or {}, triples or []

    def search(self, query, limit=5):
        return {"results": [{"text": each["content"], **each} for each in self.drawers.values()]}

    def check_duplicate(self, content):
        """Like an embedding, it does not tell numbers apart."""
        if not self.drawers:
            return {"error": "Chroma database missing"}
        asked = re.sub(r"\d", "", content)
        alike = {id: each for id, each in self.drawers.items() if asked in re.sub(r"\d", "", each["content"])}
        return {"matches": [{"id": id, "content": each["content"][:200]} for id, each in alike.items()]}

    def add_drawer(self, wing, room, content, source_file="", added_by=""):
        if not NAME.fullmatch(wing) or (os.environ.get("PALACE_ONLY_ROOT") and wing != "root"):
            return {"success": False, "error": f"Unknown wing {wing}"}
        if (refused := os.environ.get("PALACE_REFUSES")) and refused in content:
            return {"success": False, "error": "Embedding failed"}
        id = hashlib.sha256(f"{wing} {room} {content}".encode()).hexdigest()
        self.drawers.setdefault(id, {"wing": wing, "room": room, "content": content, "source": source_file})
        return {"success": True, "drawer_id": id}

    def get_drawer(self, drawer_id):
        return self.drawers.get(drawer_id, {"error": f"Drawer not found: {drawer_id}"})

    def update_drawer(self, drawer_id, content):
        self.drawers[drawer_id]["content"] = content
        return {"success": True}

    def delete_drawer(self, drawer_id):
        return self.drawers.pop(drawer_id, {"success": False, "error": f"Drawer not found: {drawer_id}"})

    def delete_by_source(self, source_file, dry_run=True):
        self.drawers = {id: each for id, each in self.drawers.items() if dry_run or each["source"] != source_file}
        return {"success": True}

    def kg_add(self, subject, predicate, object, valid_from, source_file, source_drawer_id):
        if not NAME.fullmatch(predicate) or not 0 < len(subject) <= 128 or not 0 < len(object) <= 128:
            return {"success": False, "error": "invalid characters, or too long"}
        triple = {"subject": subject, "predicate": predicate, "object": object, "valid_to": None}
        self.triples += [triple] * (triple not in self.triples)
        return {"success": True}

    def kg_invalidate(self, ended, **parts):
        for triple in self.triples:
            if triple == parts | {"valid_to": None}:
                triple["valid_to"] = ended
        return {"success": True}

    def kg_query(self, entity):
        facts = [triple for triple in self.triples if triple["subject"] == entity]
        return {"facts": facts, "active_facts": [triple for triple in facts if not triple["valid_to"]]}


def answer(path, method, params):
    if method == "initialize":
        about = {"name": "stand-in", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list":
        tools = (name for name in vars(Palace) if not name.startswith("_"))
        return {"tools": [{"name": f"mempalace_{name}", "inputSchema": {"type": "object"}} for name in tools]}
    palace = Palace(**json.loads(path.read_text())) if path.exists() else Palace()
    payload = getattr(palace, params["name"].removeprefix("mempalace_"))(**params["arguments"])
    path.write_text(json.dumps(vars(palace)))
    return {"content": [{"type": "text", "text": json.dumps(payload)}]}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = answer(Path(sys.argv[1]), request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
