"""Seeded folders of skills, with the sizes and compressibility of public collections."""

import itertools
import math
import random
import string
from pathlib import Path

# (share, value). They aim at the skills of public collections: 10, 86 and 528 KB at p50, p90 and p99.
SKILL_MD_BYTES = [(0.0, 600), (0.5, 5_700), (0.9, 16_000), (0.99, 55_000), (1.0, 290_000)]
OTHER_FILES = [(0.56, 1), (0.9, 7), (0.99, 47), (0.999, 150), (1.0, 1_000)]
OTHER_BYTES = [(0.0, 100), (0.5, 3_600), (0.9, 12_000), (0.99, 60_000), (1.0, 500_000)]
BINARY_SHARE = 0.08


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = rng = random.Random(seed)
        letters = [26 - rank for rank in range(26)]
        words = [
            "".join(rng.choices(string.ascii_lowercase, letters, k=2 + rank.bit_length() // 2))
            for rank in range(8_000)
        ]
        zipf = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
        phrases: list[str] = []
        for _ in range(300_000):
            # Prose and code repeat what they have just said, which is what deflate lives on.
            if phrases and rng.random() < 0.58:
                phrases.append(rng.choice(phrases[-150:]))
            else:
                phrases.append(" ".join(rng.choices(words, cum_weights=zipf, k=4)))
        self.pool = "".join(phrase + rng.choice("   \n") for phrase in phrases).encode()

    def draw(self, quantiles: list[tuple[float, int]]) -> int:
        share = self.random.random()
        for (low, small), (high, large) in itertools.pairwise(quantiles):
            if low <= share < high:
                return round(small * math.pow(large / small, (share - low) / (high - low)))
        return 0

    def text(self, size: int) -> bytes:
        start = self.random.randrange(len(self.pool) - size)
        return self.pool[start : start + size]

    def skill(self, root: Path, name: str, size: int, files: dict[str, bytes]) -> None:
        description = " ".join(self.text(self.random.randrange(80, 400)).decode().split())
        head = f"---\nname: {name}\ndescription: Does {description}.\n---\n\n".encode()
        for path, content in {"SKILL.md": head + self.text(size), **files}.items():
            (root / name / path).parent.mkdir(parents=True, exist_ok=True)
            (root / name / path).write_bytes(content)

    def catalogue(self, root: Path, count: int) -> Path:
        for number in range(count):
            files = {}
            for index in range(self.draw(OTHER_FILES)):
                size = self.draw(OTHER_BYTES)
                if self.random.random() < BINARY_SHARE:
                    files[f"assets/{index}.png"] = self.random.randbytes(size)
                else:
                    files[f"references/{index}.md"] = self.text(size)
            self.skill(root, f"skill-{number}", self.draw(SKILL_MD_BYTES), files)
        return root

    def wide(self, root: Path) -> Path:
        """One skill of 10,000 files."""
        files = {f"references/{n // 100}/{n}.md": self.text(4_000) for n in range(9_999)}
        self.skill(root, "wide", 8_000, files)
        return root

    def fixed_sizes(self, root: Path) -> Path:
        """Three skills: an 8 KB SKILL.md, and archives of 100 KB and 2 MB."""
        self.skill(root, "small", 7_800, {})
        self.skill(root, "medium", 1_000, {"data.bin": self.random.randbytes(100_000)})
        self.skill(root, "large", 1_000, {"data.bin": self.random.randbytes(2_000_000)})
        return root
