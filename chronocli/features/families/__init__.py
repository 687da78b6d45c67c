"""Each family is a function of origins and leads that gives a `FeatureSet`. `context.FAMILIES` lists them."""
