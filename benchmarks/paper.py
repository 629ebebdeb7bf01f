"""Community Topic as published: fit on each train split, and score the top five terms on the test split."""

import pyarrow.compute as pc

from common import parser, print_table
from polytopic import TopicModel


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--engine", default="spacy", help="spacy, or spacy:PATH")
    options.add_argument("--corpora", nargs="+", default=["bbc", "reuters", "20ng"])
    arguments = options.parse_args()
    table = []
    for corpus in arguments.corpora:
        rows = arguments.material.rows(corpus, "en")
        train, test = (
            [text for text, split in zip(rows["text"], rows["split"], strict=True) if split == wanted]
            for wanted in ("train", "test")
        )
        model = TopicModel("en", depth=1, preset="paper", engine=arguments.engine).fit(train)
        whole = model.evaluate(test, top_n=5).filter(pc.field("topic_id").is_null())
        figures = {row["metric"]: row["value"] for row in whole.to_pylist()}
        table.append({"": corpus} | {key: figures[key] for key in ("n_topics", "c_v", "c_npmi", "present_share")})
    print_table(table)


if __name__ == "__main__":
    main()
