"""jieba's segmenter and POS tagger, compiled."""
