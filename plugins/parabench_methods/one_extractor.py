"""The base of methods that have an extractor of their own, and accept any other in its place."""

from typing import TYPE_CHECKING, ClassVar

import parabench as pb
from parabench_methods.features.named import ExtractorOption, named_extractor, options_set
from parabench_methods.pretraining import corpora_seen_by


class OneExtractorMethod(pb.Method):
    """A subclass declares the option `extractor`, whose default is the name of its own."""

    passed_on: ClassVar[tuple[str, ...]] = ()
    """Options of its own extractor that another one takes too, if it has them and the user set them."""

    if TYPE_CHECKING:
        extractor: ExtractorOption

    def own_extractor(self) -> pb.Extractor:
        raise NotImplementedError

    @property
    def uses_own_extractor(self) -> bool:
        return self.extractor == type(self).model_fields["extractor"].default

    def main_extractor(self) -> pb.Extractor:
        if self.uses_own_extractor:
            return self.own_extractor()
        return named_extractor(self.extractor, **options_set(self, *self.passed_on))

    def extractors(self) -> list[pb.Extractor]:
        return [self.main_extractor(), *super().extractors()]

    def unused_options(self) -> set[str]:
        unused = super().unused_options()
        if self.uses_own_extractor:
            return unused
        taken = dict(self.main_extractor())
        return unused | {key for key in self.passed_on if key not in taken or taken[key] != getattr(self, key)}

    def seen_corpora(self) -> tuple[str, ...] | None:
        return corpora_seen_by([self.main_extractor()])
