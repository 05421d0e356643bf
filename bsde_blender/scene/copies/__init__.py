"""Many solids without an object each: the instances of one object, or the copies that it emits."""
