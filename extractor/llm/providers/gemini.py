"""Google's Gemini, through LiteLLM."""

from extractor.llm.providers.litellm import LiteLLM


class Gemini(LiteLLM):
    key_variables = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    overloaded_status = 503


PROVIDER = Gemini("gemini")
