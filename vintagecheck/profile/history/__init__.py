"""What earlier releases show to be normal: a small record of each step, and the `History` learned from them."""
