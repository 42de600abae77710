"""Real files from other tools, which are kept beside the checkout because they are not ours."""

import pytest

from support.product import ROOT

CORPUS = ROOT.parent / "shared/corpus"

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason=f"there is no corpus at {CORPUS}")
