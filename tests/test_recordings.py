"""Recordings as files, through MNE."""

import json
import lzma
import weakref
from functools import partial

import numpy as np
import pandas as pd
import pytest
from helpers import note
from scipy.signal import welch
from typer.testing import CliRunner

import edgewise as ew
from edgewise.cli.app import app
from edgewise.dynamics import extraction

mne = pytest.importorskip("mne")
mne.set_log_level("ERROR")
dynamics = ew.dynamics
NAMES = ["Fp1", "Fp2", "C3", "C4", "O1", "O2"]
QUICK = {"bands": ["beta"], "thresholds": [], "n_resamples": 19, "rng": 1, "ridge": True}


def raw_of(seed=0, seconds=24, sfreq=500):
    values = 2e-5 * np.random.default_rng(seed).laplace(size=(7, seconds * sfreq))
    return mne.io.RawArray(values, mne.create_info([*NAMES, "ECG"], sfreq, ["eeg"] * 6 + ["ecg"]))


@pytest.mark.parametrize("suffix", [".edf", ".bdf", ".vhdr", ".set", "_raw.fif"])
def test_every_format_with_a_bad_segment(tmp_path, suffix):
    raw, file = (
        raw_of().set_annotations(mne.Annotations([4, 9], [2, 1], ["BAD_blink", "cue"])),
        tmp_path / f"a{suffix}",
    )
    raw.save(file) if "fif" in suffix else raw.export(file)
    recording = dynamics.read_recording(file)
    assert recording.channels == NAMES
    assert list(recording.auxiliary) == [("ecg", "ECG")]
    assert recording.segments() == [slice(0, 2000), slice(3000, 12_000)]
    np.testing.assert_allclose(
        recording.signals[:, :2000], raw.get_data("eeg")[:, :2000], atol=2e-8
    )


def test_bad_and_flat_channels_cuts_and_flat_ends():
    raw = mne.concatenate_raws([raw_of(0, 10), raw_of(1, 10)]).crop(2)
    raw.info["bads"] = ["C3"]
    raw[4, :] = 0
    raw[:, -500:] = 1e-6
    before = raw.get_data()
    recording = dynamics.read_recording(raw)
    assert recording.left_out == {"C3": "marked bad", "ECG": "not EEG", "O1": "flat"}
    assert recording.segments() == [slice(0, 4000), slice(4001, 8500)]
    assert len(dynamics.preprocess(raw).segments()) == 2
    np.testing.assert_array_equal(raw.get_data(), before)


@pytest.mark.parametrize("band", dynamics.BANDS)
def test_band_filters_against_mne(band):
    values = raw_of(sfreq=250).get_data()
    expected = mne.filter.filter_data(values, 250, *dynamics.BANDS[band])
    np.testing.assert_allclose(
        dynamics.band_filter(values, 250, band=band).signals, expected, atol=1e-15
    )


def test_preprocessing_against_mnes_own_steps():
    raw = raw_of()
    raw[0, :] = raw.get_data()[0] + 1e-3 * (np.sin(2 * np.pi * 50 * raw.times) + raw.times)
    expected = (
        raw.copy()
        .pick("eeg")
        .filter(1, 95)
        .notch_filter(50)
        .set_eeg_reference()
        .resample(250)
        .get_data()
    )
    cleaned = dynamics.preprocess(raw)
    np.testing.assert_allclose(cleaned.signals[:, 1500:-1500], expected[:, 1500:-1500], atol=1e-6)
    power = welch(cleaned.signals[0, 1500:-1500], 250, nperseg=250)[1]
    assert power[50] < 3 * power[40]


@pytest.mark.filterwarnings("error")
def test_an_ica_that_does_not_converge_gets_one_note(monkeypatch):
    monkeypatch.setattr(mne.preprocessing, "ICA", partial(mne.preprocessing.ICA, max_iter=1))
    raws = {f"S{k}": raw_of(k, seconds=16, sfreq=250) for k in range(10)}
    people = pd.DataFrame({"id": list(raws), "arm": np.arange(10) % 2})
    result = dynamics.analyse(raws, people, group="arm", ica={"S1": [0], "S4": [1]}, **QUICK)
    assert "In 2 recordings" in note(result, "ICA had not converged")


def test_ica_removes_the_heartbeat():
    raw = raw_of(seconds=40)
    beats = 3e-4 * np.exp(-((raw.times % 0.8 - 0.4) ** 2) / 5e-4)
    raw[:, :] = raw.get_data() * [[1], [1], [1], [1], [1], [0.1], [0.1]] + np.outer(
        [1, 0.6, 0, -0.5, 0.2, -1, 2], beats
    )
    plain, cleaned = dynamics.preprocess(raw), dynamics.preprocess(raw, ica="auto")
    heart = cleaned.auxiliary["ecg", "ECG"]
    assert (
        abs(np.corrcoef(plain.signals[0], heart)[0, 1])
        > 0.8
        > 0.1
        > abs(np.corrcoef(cleaned.signals[0], heart)[0, 1])
    )
    numbers = [int(name.split()[1]) for name in cleaned.left_out if name.startswith("component")]
    np.testing.assert_allclose(dynamics.preprocess(raw, ica=numbers).signals, cleaned.signals)


@pytest.fixture
def folder(tmp_path):
    for k in range(1, 9):
        raw = raw_of(k).reorder_channels([*np.roll(NAMES, k), "ECG"])
        raw.info["bads"] = ["O2"] * (k == 5)
        raw.save(tmp_path / f"S{k}_rest_2_raw.fif")
    people = pd.DataFrame(
        {
            "age": range(9, 0, -1),
            "id": [f"S{k}" for k in range(1, 10)],
            "score": np.arange(9.0) ** 2,
            "arm": [*"ababababa"],
        }
    )
    people[["id", "age", "score", "arm"]].to_csv(tmp_path / "people.csv", index=False)
    return tmp_path


def test_a_folder_through_the_command(folder):
    before = {file: file.read_bytes() for file in folder.iterdir()}
    flags = (
        "--outcome score --group arm --bands beta=13-30 --thresholds "
        "none --resamples 19 --seed 1 --ridge --json"
    )
    printed = CliRunner().invoke(
        app,
        f"dynamics {folder} --participants {folder}/people.csv --out {folder}/out {flags}".split(),
    )
    result = dynamics.analyse(
        sorted(folder.glob("*.fif"))[::-1],
        folder / "people.csv",
        outcome="score",
        group="arm",
        **QUICK,
    )
    assert json.loads(printed.stdout)["predictions"] == result.predictions.to_dict("records")
    assert len(pd.read_csv(folder / "out/features.csv")) == 8
    assert "'O2' (marked bad in 'S5')" in note(result, "5 channels")
    assert "'S9'" in note(result, "without a recording")
    assert all(file.read_bytes() == content for file, content in before.items())
    own = [
        dynamics.preprocess(
            dynamics.read_recording(folder / f"S{k}_rest_2_raw.fif").picked(
                result.settings["channels"]
            )
        )
        for k in (2, 4, 6, 8)
    ]
    expected = np.mean(
        [dynamics.synchronization_likelihood(r, band="beta").weights.mean(axis=0) for r in own],
        axis=0,
    )
    np.testing.assert_allclose(result.networks["b", "beta"].weights, expected)


@pytest.mark.parametrize("content", [b"", b"not a recording" * 99, None])
def test_an_unreadable_recording_is_named_before_the_long_work(folder, monkeypatch, content):
    file = folder / "S8_rest_2_raw.fif"
    file.write_bytes(file.read_bytes()[:3000] if content is None else content)
    monkeypatch.delattr(extraction.Extractor, "extract")
    with pytest.raises(ew.InputError, match=r"'S8'.*S8_rest_2_raw"):
        dynamics.analyse(folder, folder / "people.csv", outcome="score")


def test_people_and_channels_outside_the_analysis_change_nothing(folder):
    people = pd.read_csv(folder / "people.csv")
    result = dynamics.analyse(
        folder,
        people.assign(score=people["score"].mask(people["id"] == "S5")),
        outcome="score",
        **QUICK,
    )
    assert len(result.settings["channels"]) == 6
    raw = raw_of()
    raw[5, 1000:3000] = 0
    assert len(dynamics.read_recording(raw).segments()) == 2
    assert len(dynamics.read_recording(raw, channels=NAMES[:3]).segments()) == 1


def test_a_copy_is_refused(folder):
    (folder / "S9_raw.fif").write_bytes((folder / "S2_rest_2_raw.fif").read_bytes())
    with pytest.raises(ew.InputError, match="'S2' and 'S9' have the very same"):
        dynamics.analyse(folder, folder / "people.csv", outcome="score")


def test_few_recordings_are_held_at_a_time(folder, monkeypatch):
    alive, counts = weakref.WeakSet(), []

    def counted(*arguments, **options):
        alive.add(recording := dynamics.read_recording(*arguments, **options))
        counts.append(len(alive))
        return recording

    monkeypatch.setattr(extraction, "read_recording", counted)
    dynamics.analyse(folder, folder / "people.csv", outcome="score", n_jobs=2, **QUICK)
    assert len(counts) == 16
    assert max(counts) <= 2


@pytest.mark.filterwarnings("ignore")
def test_a_bids_folder(tmp_path):
    bids = pytest.importorskip("mne_bids")
    for k, task in [*((k, "rest") for k in range(6)), (0, "count")]:
        raw = raw_of(k, sfreq=250)
        raw.info["bads"], raw.info["line_freq"] = ["C4"] * (k == 2), 60
        path = bids.BIDSPath(subject=f"0{k}", task=task, datatype="eeg", root=tmp_path)
        bids.write_raw_bids(raw, path, format="BrainVision", allow_preload=True)
    people = pd.read_csv(tmp_path / "participants.tsv", sep="\t")
    people.assign(score=[3, 1, 4, 1, 5, 9]).to_csv(
        tmp_path / "participants.tsv", sep="\t", index=False, na_rep="n/a"
    )
    with pytest.raises(ew.InputError, match="both belong to 'sub-00'"):
        dynamics.analyse(tmp_path, outcome="score")
    with pytest.raises(ew.InputError, match="missing_codes"):
        dynamics.analyse(tmp_path, outcome="score", task="rest")
    result = dynamics.analyse(
        tmp_path, outcome="score", task="rest", types={"score": "continuous"}, **QUICK
    )
    assert "'C4' (marked bad in 'sub-02')" in note(result, "5 channels")
    assert result.predictions["n"].tolist() == [6]


def test_the_mental_arithmetic_recordings(shared, tmp_path):
    source = shared("data/eegmat")
    for packed in source.glob("*.xz"):
        (tmp_path / packed.stem).write_bytes(lzma.decompress(packed.read_bytes()))
    result = dynamics.analyse(
        tmp_path,
        source / "participants.tsv",
        outcome="n_subtractions",
        group="good_counter",
        n_resamples=199,
        rng=1,
    )
    assert (len(result.predictions), len(result.settings["channels"])) == (25, 19)
    assert result.diagnostics["usable_seconds"].between(59.9, 61.1).all()
    assert result.summary[0].startswith("Nothing beats chance")
    assert [result.networks[group, "alpha"].n for group in (0, 1)] == [10, 26]
    alpha = result.networks[1, "alpha"].weights
    assert alpha.loc["Fp1", "Fp2"] > 2 * alpha.loc["T3", "T4"]
