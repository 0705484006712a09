"""What a method says about its own configuration."""

import pytest

import parabench as pb
from parabench_methods.aggregation_svm import AggregationSvm
from parabench_methods.chance import Chance
from parabench_methods.feature_fusion import FeatureFusion
from parabench_methods.layer_fusion import LayerFusion
from parabench_methods.spectrogram_svm import SpectrogramSvm
from parabench_methods.transformer_svm import TransformerSvm
from toys import Bands

WHISPER = "openai/whisper-tiny"
MEL = "spectrogram:input=mel"


@pytest.mark.parametrize(
    ("kind", "effective", "idle"),
    [
        (TransformerSvm, {"extractor": "spectrogram"}, {"layer": 7, "model": WHISPER, "padded": True}),
        (TransformerSvm, {"extractor": "spectrogram", "trim": True}, {"epochs": 3}),
        (TransformerSvm, {"layer": 7, "C": 1.0}, {"epochs": 3, "lr": 0.1, "kernel": "rbf"}),
        (TransformerSvm, {"finetune": True, "epochs": 3}, {}),
        (SpectrogramSvm, {"extractor": "egemaps"}, {"input": "mel", "hop": 5, "trim": False}),
        (SpectrogramSvm, {"extractor": MEL, "hop": 5.0}, {"input": "mfcc"}),
        (AggregationSvm, {"extractor": MEL, "aggregations": ["mean", "max"]}, {"layer": 7, "model": WHISPER}),
        (AggregationSvm, {"aggregations": ["mean"]}, {"select": "all", "clustering": "glr", "speakers": 3}),
        (AggregationSvm, {"aggregations": ["mean"], "frame_weights": True, "select": "all"}, {}),
        (LayerFusion, {"normalise": "speaker", "clustering": "glr", "robust": True}, {}),
        (LayerFusion, {"extractor": MEL}, {"model": WHISPER, "speakers": 3, "layers": "all", "robust": False}),
        (FeatureFusion, {"sets": [MEL]}, {"model": WHISPER, "window": 60, "select": "all", "pause_classifier": "x"}),
        (FeatureFusion, {"sets": ["conv", MEL], "model": WHISPER, "window": 60.0, "select": "all"}, {}),
    ],
)
def test_only_options_with_an_effect_count(kind, effective, idle):
    assert kind(**effective, **idle).effective_options().keys() == effective.keys()


@pytest.mark.parametrize(
    ("method", "said", "unsaid"),
    [
        (TransformerSvm(), ["RBF", "the last layer of facebook/wav2vec2-base-960h", "frozen"], "fine-tuned"),
        (TransformerSvm(model=WHISPER, layer=3, kernel="linear", C=2), ["linear", "C = 2", "layer 3", WHISPER], "wav"),
        (TransformerSvm(finetune=True, layer="best"), ["fine-tuned", "best layer"], "frozen"),
        (TransformerSvm(extractor="egemaps"), ["egemaps"], "wav2vec"),
        (SpectrogramSvm(input="mfcc", hop=5, trim=False), ["MFCCs", "5 ms", "silence kept"], "spectrogram"),
        (SpectrogramSvm(extractor=f"transformer:model={WHISPER}"), [WHISPER], "spectrogram"),
        (AggregationSvm(), ["xlsr-53-german", "kurtosis", "forward selection"], "speaker"),
        (AggregationSvm(aggregations="mean,std", select="concatenate"), ["One linear SVM", "mean and std"], "forward"),
        (AggregationSvm(aggregations="max", normalise="speaker", augment="noise"), ["speaker", "noise"], "forward"),
        (FeatureFusion(), ["compare", "pause", "xlsr-53-english", "forward selection"], "chunks"),
        (FeatureFusion(sets="egemaps", chunks=True), ["egemaps", "chunks"], "xlsr"),
        (LayerFusion(), ["openai/whisper-small", "lower two thirds", "a third of the clips"], "speaker"),
        (LayerFusion(robust=False, layers="all"), ["each layer of openai/whisper-small"], "noise"),
        (LayerFusion(model=WHISPER, robust=True, normalise="speaker"), [WHISPER, "noise", "speaker"], "small"),
        (LayerFusion(extractor=MEL), ["spectrogram"], "whisper"),
    ],
)
def test_the_description_is_of_this_configuration(method, said, unsaid):
    text = method.describe()
    assert [words for words in said if words not in text] == []
    assert unsaid not in text


@pytest.mark.parametrize(
    ("method", "corpora"),
    [
        (Chance(), ()),
        (SpectrogramSvm(), ()),
        (TransformerSvm(), ("LibriSpeech",)),
        (TransformerSvm(finetune=True), ("LibriSpeech",)),
        (LayerFusion(extractor=MEL, normalise="speaker"), ()),
        (FeatureFusion(sets="compare,conv"), ("BABEL", "Common Voice", "Multilingual LibriSpeech")),
        (FeatureFusion(), None),
        (LayerFusion(), None),
        (TransformerSvm(model="someone/emotion-model"), None),
        (SpectrogramSvm(extractor=Bands), None),
    ],
)
def test_corpora_are_declared_only_where_all_are_known(method, corpora):
    assert method.seen_corpora() == corpora


@pytest.mark.parametrize(
    ("kind", "option", "message"),
    [
        (TransformerSvm, {"layer": "best"}, "needs an extractor that has layers"),
        (TransformerSvm, {"finetune": True}, "finetune needs the transformer"),
        (AggregationSvm, {"augment": "noise"}, "need the transformer"),
        (LayerFusion, {"robust": True}, "robust needs the transformer"),
    ],
)
def test_an_option_that_the_extractor_cannot_serve_is_refused(kind, option, message):
    with pytest.raises(pb.ParabenchError, match=message):
        kind(extractor="spectrogram", **option)
