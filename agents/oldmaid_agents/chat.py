"""`chat:MODEL`: a language model on any OpenAI-compatible server."""

import functools
import importlib.util
import os
import re
import sys
import weakref
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from oldmaid import AgentError, InputError, TextAgent
from oldmaid.agents.text_agent import Reply

CONCURRENCY = 8
RETRIES = 6  # which the client spreads over about 20 seconds, or as the server asks
_FAULTS = {"length": "it was cut off, so be briefer", "content_filter": "it was withheld"}


def is_named(source: str) -> bool:
    """`chat:play` is not a model if the user has a module `chat` that defines `play`."""
    kind, colon, model = map(str.strip, source.partition(":"))
    if kind.lower() != "chat" or not colon:
        return False
    own = PathFinder.find_spec("chat", [*sys.path, str(Path.cwd())])
    code = Path(own.origin).read_text("latin-1") if own and own.origin else ""
    defined = re.findall(r"(?m)^(?:def |class |from \S+ import (?:\w+ as )?)?(\w+)", code)
    return model.partition(".")[0] not in defined


def chat_agent(model: str) -> TextAgent:
    if not model:
        raise InputError("name a model after chat:, as its server does")
    if not importlib.util.find_spec("openai"):
        raise InputError("a chat model needs one more package: pip install openai")
    import openai

    # A server on one's own machine needs no key, but the client insists on one.
    if not (os.environ.get("OPENAI_API_KEY") or os.environ.get("OPENAI_BASE_URL")):
        raise InputError(f"chat:{model} needs OPENAI_BASE_URL, OPENAI_API_KEY or both to be set")
    if not re.fullmatch(r"(?i)https?://\S+", os.environ.get("OPENAI_BASE_URL", "https://usual")):
        raise InputError("OPENAI_BASE_URL must be an address such as http://127.0.0.1:8080/v1")
    key = os.environ.get("OPENAI_API_KEY", "").strip() or "no-key-was-given"
    try:
        client = openai.OpenAI(api_key=key, max_retries=RETRIES)
    except Exception as error:  # whose message may quote a password in the address
        raise InputError(f"the OPENAI_ variables cannot be used: {type(error).__name__}") from None
    agent = TextAgent(functools.partial(_ask, client, model), CONCURRENCY, name=f"chat:{model}")
    weakref.finalize(agent, client.close)
    return agent


def _ask(client: Any, model: str, prompt: str) -> Reply:
    try:
        return _reply(
            client.chat.completions.create(
                model=model, messages=[{"role": "user", "content": prompt}]
            )
        )
    except Exception as error:
        raise AgentError(_cause(error, client)) from None


def _reply(completion: Any) -> Reply:
    if not getattr(completion, "choices", None):
        raise ValueError("it sent no chat completion")
    choice, tokens = completion.choices[0], getattr(completion.usage, "total_tokens", 0) or 0
    refusal = choice.message.refusal
    fault = "it was a refusal" if refusal else _FAULTS.get(choice.finish_reason)
    return Reply(choice.message.content or refusal or "", fault, tokens)


def _cause(error: Exception, client: Any) -> str:
    """A server may quote the key, or a part of it, when it turns one down."""
    status, body = getattr(error, "status_code", None), getattr(error, "body", None)
    server = f"the server at {client.base_url.netloc.decode()}"
    if status == 401:
        return f"{server} refused the key in OPENAI_API_KEY"
    said = str(body.get("message", body) if isinstance(body, dict) else error)
    said = " ".join(said.replace(client.api_key, "[key]").split())[:200]
    if status == 404:
        return f"{server} has no such model, or OPENAI_BASE_URL is wrong ({said})"
    return f"{server} {f'gave status {status}' if status else 'gave no answer'} ({said})"
