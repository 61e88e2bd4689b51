"""Transcripts: WebVTT, SRT, and plain text whose lines open with a time.

The document's text stays the file's, so offsets point into the file. Beside it goes a copy of the same length in
which times, speakers and markup are spaces, and a blank line stands before each turn.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cohspark.text.documents import Document

_TIME = r"(?:\d{1,3}:)?\d{1,2}:\d\d(?:[.,]\d{1,3})?"
_CUE = re.compile(rf"[ \t]*({_TIME})[ \t]*-->[ \t]*({_TIME})")
_TIMED_LINE = re.compile(rf"[ \t]*[\[(]?({_TIME})[\])]?[ \t]+(?:- )?")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|$)")
_SPEAKER = re.compile(
    r"[ \t]*(?:<v[.\w]* ([^>]{1,80})>|(?:>> ?|- ?)?\[?((?:[^\W\d][\w.'-]* ?){1,4}\d{0,3})\]?: |(>>|- ))"
)
_MARKUP = re.compile(r"</?[\w.:]{1,40}(?: [^<>\r\n]{0,80})?>|\{\\[^}]{1,40}\}|&(?:amp|lt|gt|nbsp|lrm|rlm|quot);")


class _Speech(NamedTuple):
    """One line of a cue."""

    cue_offset: int
    start: float
    end: float
    offset: int
    text: str


def has_timed_lines(text: str) -> bool:
    """Whether plain text opens with three lines that each begin with a time, and those times do not fall."""
    if not _TIMED_LINE.match(text.lstrip()[:40]):
        return False
    heads = [_TIMED_LINE.match(line) for line in text[:20_000].splitlines() if line.strip()][:3]
    times = [_seconds(head[1]) for head in heads if head]
    return len(times) == 3 and times == sorted(times)


def as_transcript(document: Document, *, cues: bool) -> Document:
    text = document.text
    speeches = list(_cue_lines(text) if cues else _timed_lines(text))
    if not speeches and cues and text.removeprefix("WEBVTT").strip() and not text.startswith("WEBVTT"):
        document.text, document.error = "", "the transcript has no cues; if it is plain text, use --input-format text"
        return document
    punctuated = any(re.search(r"[.!?。](\s|$)", speech.text) for speech in speeches)
    parts, position, speaker = [], 0, None
    for speech in speeches:
        label = _SPEAKER.match(speech.text)
        if label and label[2] and not all(word[0].isupper() or word.isdigit() for word in label[2].split()):
            label = None
        offset = speech.offset + (label.end() if label else 0)
        turn = label is not None and (label[3] is not None or (label[1] or label[2]) != speaker)
        speaker = label[1] or label[2] if label else speaker
        blank = "\n\n" if turn else "" if punctuated else "\n"
        words = _MARKUP.sub(lambda found: " " * len(found[0]), speech.text[offset - speech.offset :])
        parts += [blank.ljust(offset - position)[: offset - position], words]
        position = offset + len(words)
    document.spoken = "".join(parts).ljust(len(text))
    document.times = list({speech.cue_offset: speech[:3] for speech in speeches}.values())
    return document


def _seconds(time: str) -> float:
    parts = time.replace(",", ".").split(":")
    return round(sum(float(part) * 60**power for power, part in enumerate(reversed(parts))), 3)


def _cue_lines(text: str) -> Iterator[_Speech]:
    block, timing = 0, None
    for line in _LINE.finditer(text):
        if not line[0].strip():
            block, timing = line.end(), None
        elif found := _CUE.match(line[0]):
            block = line.start() if timing else block
            timing = (_seconds(found[1]), _seconds(found[2]))
        elif timing:
            yield _Speech(block, *timing, line.start(), line[0].rstrip("\r\n"))


def _timed_lines(text: str) -> Iterator[_Speech]:
    lines = [(line, _TIMED_LINE.match(line[0])) for line in _LINE.finditer(text) if line[0].strip()]
    times = [_seconds(head[1]) for _, head in lines if head]
    cue, offset = -1, 0
    for line, head in lines:
        if head:
            cue, offset = cue + 1, line.start()
        skip = head.end() if head else 0
        end = times[min(cue + 1, len(times) - 1)]
        yield _Speech(offset, times[cue], end, line.start() + skip, line[0][skip:].rstrip("\r\n"))
