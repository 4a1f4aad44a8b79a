"""Opens the references and annotations that users name by a path or a URI."""

from splicescape.genome.annotation import Annotation, locate_annotation, read_annotation
from splicescape.genome.build_check import check_same_build
from splicescape.genome.reference import Reference
from splicescape.runtime import storage
from splicescape.runtime.home import cache_dir


def open_annotation(uri: str, all_transcripts: bool = False) -> Annotation:
    path = storage.staged(uri if storage.is_remote(uri) else str(locate_annotation(uri)))
    return read_annotation(path, cache_dir(), all_transcripts)


def open_reference(uri: str) -> Reference:
    return Reference(storage.staged(uri), cache_dir())


def open_genome(
    reference: str, annotation: str, all_transcripts: bool = False
) -> tuple[Reference, Annotation]:
    """Raises unless the two are of one build."""
    genome = open_reference(reference), open_annotation(annotation, all_transcripts)
    check_same_build(genome[1], genome[0])
    return genome
