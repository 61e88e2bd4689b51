"""Made-up corpora with planted structure."""

import json
from itertools import product
from random import Random

_SYLLABLES = ["".join(parts) for parts in product("bdgklmnprstv", "aeiou")]
TOPICS = 30


def random_corpus(seed, documents=30, words=40):
    """Zipfian words with a favourite few in each document."""
    random, names = Random(seed), [f"w{number}" for number in range(words)]
    weights = [1 / (rank + 1) for rank in range(words)]
    corpus = []
    for _ in range(documents):
        favourites = random.sample(names, min(3, words))
        corpus.append(
            [
                [
                    random.choice(favourites) if random.random() < 0.3 else random.choices(names, weights)[0]
                    for _ in range(random.randint(1, 9))
                ]
                for _ in range(random.randint(1, 8))
            ]
        )
    return corpus


def write_corpus(path, corpus):
    path.parent.mkdir(parents=True, exist_ok=True)
    records = [
        {"id": number, "sentences": [" ".join(sentence) for sentence in document]}
        for number, document in enumerate(corpus)
    ]
    return write_records(path, records)


def write_records(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def topic_word(topic, number, kind):
    return f"{_SYLLABLES[topic]}{_SYLLABLES[number]}{kind}"


def paragraph(random, topic, sentences=6):
    """Sentences on one topic. Each takes up the last one's object, and the first and the last announce themselves."""

    def word(kind):
        return topic_word(topic, int(12 * random.random() ** 2), kind)

    made, subject = [], word("ment")
    for number in range(sentences):
        opening = (
            "First"
            if number == 0
            else "Finally"
            if number == sentences - 1
            else random.choice(["Then", "Later", "And"])
        )
        target = word("ment")
        link = random.choice(["of the", "in a", "with the", "by that"])
        made.append(f"{opening} the {word('ous')} {subject} was {word('ed')} {link} {word('ous')} {target} for it.")
        subject = target
    return made


def topical_document(seed, parts=3):
    """The text, and the sentences in each of its parts."""
    random = Random(seed)
    topics, sizes = random.sample(range(TOPICS), parts), [random.randint(7, 11) for _ in range(parts)]
    return " ".join(" ".join(paragraph(random, topic, size)) for topic, size in zip(topics, sizes, strict=True)), sizes


def topical_corpus(documents=900):
    random = Random(0)
    return [
        {
            "id": number,
            "text": "\n\n".join(" ".join(paragraph(random, number % TOPICS, random.randint(4, 8))) for _ in range(3)),
        }
        for number in range(documents)
    ]
