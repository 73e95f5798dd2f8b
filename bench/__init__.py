"""halotile's benchmarks. bench/run is the way in."""
