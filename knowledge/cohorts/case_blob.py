"""Cases as arrays in one blob. Options and outcomes go by name, so a later catalogue still reads them."""

import io
import json
from typing import Any

import numpy as np

from knowledge.base.catalogue import Catalogue
from knowledge.clinical.cases import Cases
from knowledge.clinical.recoding import legend_of, recode


def pack(cases: Cases, catalogue: Catalogue) -> bytes:
    arrays: dict[str, Any] = {"outcomes": cases.outcomes, "legend": np.array(json.dumps(legend_of(cases, catalogue)))}
    arrays |= {f"values.{name}": column for name, column in cases.values.items()}
    arrays |= {f"censored.{name}": sides for name, sides in cases.censored.items()}
    content = io.BytesIO()
    np.savez_compressed(content, **arrays)
    return content.getvalue()


def unpack(content: bytes, catalogue: Catalogue) -> Cases:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        values, censored = (
            {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}
            for prefix in ("values.", "censored.")
        )
        outcomes, legend = arrays["outcomes"], json.loads(str(arrays["legend"]))
    return recode(Cases(np.arange(1, len(outcomes) + 1).astype("U7"), values, outcomes, censored), legend, catalogue)
