"""Embeds a JSON list of texts with WordLlama, and prints the CPU seconds. It needs an environment of its own."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import wordllama

model = wordllama.WordLlama.load(cache_dir=Path(wordllama.__file__).parent, disable_download=True)
texts = json.load(sys.stdin)
began = time.process_time()
vectors = model.embed(texts)
print(time.process_time() - began)
np.save(sys.argv[1], vectors)
