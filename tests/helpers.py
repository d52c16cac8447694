import edgewise as ew


def run(table, group="group", **options):
    return ew.permutation_test(table, group, **{"n_resamples": 199, "rng": 1} | options)


def note(result, text):
    (found,) = (note for note in result.notes if text in note)
    return found
