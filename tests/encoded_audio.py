"""Write sound in the lossy formats and video containers that libsndfile does not write."""

import av
import numpy as np


def encode(path, samples, codec, rate=16_000, *, bit_rate=None, picture_seconds=0, container=None, **options):
    """`options` are the muxer's. With `picture_seconds` the file is a video."""
    frame = av.AudioFrame.from_ndarray(np.asarray(samples, np.float32)[None], format="flt", layout="mono")
    frame.sample_rate, frame.pts = rate, 0
    with av.open(path, "w", format=container, container_options=options) as output:
        sound = output.add_stream(codec, rate=rate, layout="mono")
        if bit_rate:
            sound.codec_context.bit_rate = bit_rate
        packets = []
        if picture_seconds:
            picture = output.add_stream("mpeg4", rate=10, width=16, height=16)
            for _ in range(10 * picture_seconds):
                packets += picture.encode(av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8)))
            packets += picture.encode(None)
        output.mux([*packets, *sound.encode(frame), *sound.encode(None)])
    return path
