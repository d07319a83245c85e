# The defaults: one replica with a volume.
{}
