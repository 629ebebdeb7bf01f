"""The experiment of "An Iterative Approach to Topic Modelling": refine the topics of 3,000 tweets."""

import random

import regex

from common import Material, parser, print_table
from polytopic import EmbeddingSettings, IterationSettings, TopicModel

EACH_SENTIMENT = 1000
_NOISE = regex.compile(r"https?://\S+|@\w+|(?<!\S)-\S+|[^\p{L}\p{N}\s]")


def tweets(material: Material, seed: int) -> list[str]:
    """Clean the tweets as the paper does, and draw as many of each sentiment."""
    rows = material.rows("tweets", "en")
    cleaned = (" ".join(_NOISE.sub("", text).lower().split()) for text in rows["text"])
    sentiments = {text: mood for text, mood in zip(cleaned, rows["sentiment"], strict=True) if len(text) >= 15}
    chance, drawn = random.Random(seed), []
    for sentiment in sorted(set(sentiments.values())):
        drawn += chance.sample([text for text, mood in sentiments.items() if mood == sentiment], EACH_SENTIMENT)
    return drawn


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--seeds", type=int, default=3)
    arguments = options.parse_args()
    texts = tweets(arguments.material, 0)
    # BERTopic's defaults, which the paper uses, and its four steps whatever the indices say.
    as_published = EmbeddingSettings(
        encoder="sentence-transformers/all-MiniLM-L6-v2",
        term_share=0,
        min_topic_size=10,
        iterative=IterationSettings(tolerance=0, max_steps=4),
    )
    defaults = EmbeddingSettings(iterative=IterationSettings())
    for name, settings in {"as published": as_published, "defaults": defaults}.items():
        for seed in range(arguments.seeds):
            model = TopicModel("en", settings, random_state=seed, depth=1).fit(texts)
            print(f"{name}, seed {seed}")
            print_table(model.tables()["refinement_steps"].to_pylist())


if __name__ == "__main__":
    main()
