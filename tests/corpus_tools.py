"""What the tests of corpus runs share."""

import random
import sys
import time

from shabaka.corpus.parallel import SETTINGS

SHABAKA = [sys.executable, "-P", "-m", "shabaka"]
_SENTENCES = ["وزار الوزير مدرستنا.", "نام الولد في بيته.", "فاز الفريق (أمس)!", "هل نام الوزير؟"]


def corpus(lines, seed=0):
    """Lines of no sentence to three, each with its number, so that any change of order shows."""
    choices = random.Random(seed).choices
    return "".join(
        " ".join(choices(_SENTENCES, k=number % 4)).replace("نام", f"نام {number}") + "\n"
        for number in range(lines)
    )


def resize(monkeypatch, module, **sizes):
    monkeypatch.setattr(f"shabaka.{module}.SETTINGS", SETTINGS._replace(**sizes))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value
