"""Designs, null models, statistics, the block runner and corrections. Arrays only."""
