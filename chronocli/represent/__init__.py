"""T-Rep representations: pretrain, embed and classify."""
