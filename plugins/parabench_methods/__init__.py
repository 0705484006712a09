"""The built-in methods and extractors. Heavy libraries load on first use, so listing stays quick."""

import parabench as pb
from parabench_methods.aggregation_svm import AggregationSvm
from parabench_methods.chance import Chance
from parabench_methods.feature_fusion import FeatureFusion
from parabench_methods.features.transformer import Transformer
from parabench_methods.layer_fusion import LayerFusion
from parabench_methods.spectrogram_svm import SpectrogramSvm
from parabench_methods.transformer_svm import TransformerSvm


@pb.hookimpl
def parabench_methods() -> list[type[pb.Method]]:
    return [AggregationSvm, Chance, FeatureFusion, LayerFusion, pb.Shortcut, SpectrogramSvm, TransformerSvm]


@pb.hookimpl
def parabench_extractors() -> list[type[pb.Extractor]]:
    return [Transformer]
