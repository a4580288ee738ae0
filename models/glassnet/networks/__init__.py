"""RAFT and MVGD-Net. Tensors are (batch, channels, height, width) unless noted."""
