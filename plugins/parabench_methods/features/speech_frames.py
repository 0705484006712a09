from parabench_methods.encoders.speech_frames import speech_frames

__all__ = ["speech_frames"]
