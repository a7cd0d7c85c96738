"""mem0, LangExtract and this tool, on one conversation, against one scripted server."""
