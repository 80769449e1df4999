"""Runs the Spark recipe, as docs/batches.md prints it, on real PySpark with a mock provider."""

import json
import os
import tempfile
import unittest
from pathlib import Path

from mock_provider import serve
from pyspark.sql import DataFrame, SparkSession

MANUAL = Path(__file__).parents[2] / "docs/batches.md"
SCHEMA = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "age": {"type": "integer", "maximum": 130}},
    "required": ["name", "age"],
}


def answer(document: str) -> dict[str, object] | int:
    """Reads `Ada 36` as a person, and `401` as a status to fail with."""
    if document.isdigit():
        return int(document)
    name, age = document.split()
    return {"name": name, "age": int(age)}


class Recipe(unittest.TestCase):
    spark: SparkSession

    @classmethod
    def setUpClass(cls) -> None:
        builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
        builder = builder.config("spark.driver.host", "127.0.0.1")
        cls.spark = builder.config("spark.driver.bindAddress", "127.0.0.1").getOrCreate()
        cls.spark.sparkContext.setLogLevel("OFF")
        cls.addClassCleanup(cls.spark.stop)

    def extract(self, texts: list[str | None]) -> DataFrame:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "person.json").write_text(json.dumps(SCHEMA))
        (folder / "typecast").symlink_to(Path(os.environ["TYPECAST_COMMAND"]).resolve())
        url = self.enterContext(serve(answer))

        recipe = MANUAL.read_text().split("```python\n")[1].split("```")[0]
        recipe = recipe.replace("/opt/", f"{folder}/").replace('"people"', f'"{folder}/people"')
        recipe = recipe.replace("openai/gpt-6-luna", f"compatible/m --base-url {url}")
        # With more partitions than rows, some are empty.
        rows = self.spark.sparkContext.parallelize(list(enumerate(texts)), len(texts) + 1)
        documents = self.spark.createDataFrame(rows, "id long, text string")
        names = {"spark": self.spark, "documents": documents, "key": "unused"}
        exec(recipe, names)
        return names["people"]

    def test_each_document_gets_a_row_even_if_it_fails(self) -> None:
        rows = self.extract(["Åsa 36", "Ben 360", None]).orderBy("id").collect()
        self.assertEqual([row.id for row in rows], [0, 1, 2])
        self.assertEqual(rows[0].value.asDict(), {"name": "Åsa", "age": 36})
        self.assertEqual([row.error.kind for row in rows[1:]], ["validation_failed", "invalid_request"])

    def test_a_lost_partition_fails_the_job(self) -> None:
        with self.assertRaisesRegex(Exception, "PIPE_FUNCTION_EXITED"):
            self.extract(["Ada 36", "401"])


if __name__ == "__main__":
    unittest.main()
