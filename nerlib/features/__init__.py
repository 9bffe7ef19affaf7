"""From text to feature ids: columns, templates and the feature index."""
