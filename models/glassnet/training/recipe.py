"""The settings of a training run."""

from pydantic import Field

from glassnet.config import Record


class Recipe(Record):
    flow_steps: int = Field(1500, ge=0, description="steps of RAFT on exact flow")
    head_steps: int = Field(0, ge=0, description="steps of only what follows the encoder's neck")
    coarse_steps: int = Field(3600, ge=0, description="steps of the coarse mask on single frames")
    encoder_steps: int = Field(0, ge=0, description="more steps, which tune the encoder too")
    encoder_blocks: int = Field(0, ge=0, description="tune only its last blocks; 0 tunes all")
    kept_percent: int = Field(0, ge=0, lt=100, description="of both stages' start, blended back")
    triplet_steps: int = Field(300, ge=0, description="steps of the whole network on triplets")
    photo_views: int = Field(3, ge=1, description="augmented copies of each photo")
    render_views: int = Field(1, ge=1, description="augmented copies of each rendered frame")
    triplets: int = Field(300, ge=1, description="the most rendered triplets to cache")
    loaders: int = Field(0, ge=0, description="processes that make views afresh; 0 caches them")
    epochs: int = Field(0, ge=0, description="with --data-set; 0 is the paper's number")
    batch: int = Field(8, ge=2, description="pairs or triplets in a step; twice as many frames")
    seed: int = Field(0, ge=0, description="of the initial weights and the batches")
