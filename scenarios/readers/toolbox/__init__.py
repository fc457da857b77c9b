"""The input files of the Acoustics Toolbox (KRAKEN, SCOOTER, BELLHOP), read and written."""
