"""A simulated study, laid out as each tracker's software would, reads as the clean one."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from gazechain import read_fixations

SCREEN = (0, 1280, 0, 1024)


def tobii_pro_lab(samples):
    x, y = samples.x.where(samples.still), samples.y.where(samples.still)
    return pd.DataFrame(
        {
            "Recording timestamp [μs]": samples.time * 1000,
            "Participant name": samples.observer,
            "Recording name": "Recording " + samples.observer,
            "Recording start time": "10:01:02.345",
            "Event": None,
            "Gaze point X [DACS px]": samples.gaze_x,
            "Gaze point Y [DACS px]": samples.gaze_y,
            "Presented Stimulus name": samples.image,
            "Presented Media name": "media " + samples.image,
            "Eye movement type": np.where(samples.still, "Fixation", "Saccade"),
            "Gaze event duration [ms]": samples.duration.where(samples.still, 40),
            "Eye movement type index": samples.number,
            "Fixation point X [DACS px]": x,
            "Fixation point Y [DACS px]": y,
            "Fixation point X [MCS norm]": x / 1280,
            "Fixation point Y [MCS norm]": y / 1024,
        }
    )


def test_tobii_pro_lab(load, samples, clean):
    export = tobii_pro_lab(samples)
    between = export.groupby("Participant name").head(3)  # gaze before the first image
    between = between.assign(**{"Presented Stimulus name": None, "Eye movement type index": 0})
    table = load(pd.concat([between, export]), sep="\t", decimal=",")
    assert_frame_equal(table, clean)
    summary = "\n".join(table.attrs["summary"])
    assert f"not fixations ('Saccade'): {len(clean)}" in summary
    assert f"{samples.still.sum():,} rows were merged into {len(clean)} fixations" in summary
    assert "no image is shown: 15" in summary and table.attrs["left_out"] == 0


def test_a_screen_shown_twice_is_refused_until_it_is_skipped(load, samples, clean):
    cross = samples.groupby(["observer", "image"]).number.transform("min") == samples.number
    export = tobii_pro_lab(samples.assign(image=samples.image.mask(cross, "cross")))
    with pytest.raises(ValueError, match="'cross' is seen twice.*--skip-image"):
        load(export)
    assert load(export, skip_images=["cross"]).x.tolist() == clean.x[clean.order > 1].tolist()
    with pytest.raises(ValueError, match="no image 'dot'"):
        load(export, skip_images="dot")


def test_tobii_studio(load, samples, clean):
    export = {
        "ParticipantName": samples.observer,
        "MediaName": samples.image,
        "RecordingTimestamp": samples.time,
        "FixationIndex": samples.number.where(samples.still),
        "GazeEventDuration": samples.duration,
        "FixationPointX (MCSpx)": samples.x.where(samples.still),
        "FixationPointY (MCSpx)": samples.y.where(samples.still),
    }
    assert load(pd.DataFrame(export)).drop(columns="order").equals(clean.drop(columns="order"))
    export["GazeEventType"] = np.where(samples.still, "Fixation", "Unclassified")
    assert_frame_equal(load(pd.DataFrame(export)), clean)


def test_smi_with_both_eyes_and_saccades(load, timed, clean):
    left = timed.assign(Category="Fixation", eye="Left")
    saccades = left.assign(Category="Saccade", onset=left.onset + left.duration, x=np.nan)
    left = pd.concat([left, saccades])
    export = pd.concat([left.assign(eye="Right", x=left.x + 9), left]).sort_values("onset")
    names = {
        "eye": "Eye L/R",
        "onset": "Event Start Trial Time [ms]",
        "duration": "Event Duration [ms]",
        "x": "Fixation Position X [px]",
        "y": "Fixation Position Y [px]",
    }
    assert_frame_equal(load(export.rename(columns=names), sep="\t", na_rep="-"), clean)


def test_the_other_eye_serves_where_the_left_was_lost(load, rows, clean):
    lost = rows.observer == "P2"
    left = rows.assign(eye="L", x=rows.x.mask(lost))
    right = rows.assign(eye="R", x=rows.x + 9 * ~lost)
    assert_frame_equal(load(pd.concat([left, right])), clean)
    assert_frame_equal(load(rows.assign(EYE_USED=np.where(lost, "RIGHT", "LEFT"))), clean)


def test_pymovements_lists_one_kind_of_event_after_another(load, timed, clean):
    fixations = timed.assign(name="fixation.ivt")
    export = pd.concat([fixations, timed.assign(name="saccade", onset=timed.onset - 40, x=0)])
    assert_frame_equal(load(export.rename(columns={"x": "location_x", "y": "location_y"})), clean)
    with pytest.raises(ValueError, match="several kinds"):
        load(pd.concat([fixations, timed.assign(name="fixation.idt")]))


def test_gazepoint_with_a_row_per_sample(samples, clean, tmp_path):
    elapsed = np.minimum(samples.since + 20, samples.duration)
    export = pd.DataFrame(
        {
            "MEDIA_NAME": samples.image,
            "TIME(2020/01/01 10:00:00.000)": samples.time / 1000,
            # The position is a running mean, and it settles as the duration grows.
            "FPOGX": (samples.x + (samples.duration - elapsed) / 50) / 1280,
            "FPOGY": samples.y / 1024,
            "FPOGS": samples.onset / 1000,
            "FPOGD": elapsed / 1000,
            "FPOGID": samples.groupby(["observer", "image"]).number.rank("dense").astype(int),
            "FPOGV": samples.still.astype(int),
            "": None,
        }
    )
    for name, part in export.groupby(samples.observer):
        part.to_csv(tmp_path / f"{name}_all_gaze.csv", index=False)
    with pytest.raises(ValueError, match="fractions of the screen.*--window"):
        read_fixations(tmp_path)
    assert_frame_equal(
        read_fixations(tmp_path, window=SCREEN), clean.assign(duration=clean.duration / 1000)
    )

    last = export[samples.still & (samples.observer == "P1")]
    last = last.drop_duplicates("FPOGS", keep="last")
    last.to_csv(tmp_path / "P1_fixations.csv", index=False)
    with pytest.raises(ValueError, match="in another file too"):
        read_fixations(tmp_path, window=SCREEN)


def test_pupil_with_a_row_per_frame(load, samples, clean):
    frames = samples[samples.still]
    export = frames[["observer", "image", "duration"]].assign(
        fixation_id=frames.number,
        start_timestamp=frames.onset / 1000,
        norm_pos_x=frames.gaze_x / 1280,
        norm_pos_y=frames.gaze_y / 1024,
        on_surf=True,
    )
    for layout in (export, export.drop(columns="fixation_id")):
        table = load(layout, window=SCREEN)
        assert abs(table[["x", "y"]] - clean[["x", "y"]]).max().max() < 6


def test_samples_are_merged_by_their_labels_or_their_repeated_position(load, samples, clean):
    names = samples[["observer", "image", "time"]]
    labelled = names.assign(x=samples.gaze_x, y=samples.gaze_y)
    table = load(labelled.assign(event=np.where(samples.still, "F", "S")))
    assert table.order.equals(clean.order) and abs(table.x - clean.x).max() < 6
    table = load(names.assign(x=samples.x.where(samples.still), y=samples.y))
    assert table.order.equals(clean.order) and table.x.equals(clean.x)


@pytest.mark.parametrize("extra", [[], ["time"], ["duration"]])
def test_raw_samples_are_refused(load, samples, extra):
    with pytest.raises(ValueError, match="raw gaze samples.*pymovements"):
        load(samples[["observer", "image", "gaze_x", "gaze_y", *extra]])


def test_a_noisy_webcam_is_known_by_its_clock(load, samples):
    noise = np.random.default_rng(0).normal(0, 30, (len(samples), 2))
    samples[["gaze_x", "gaze_y"]] += noise
    with pytest.raises(ValueError, match="raw gaze samples"):
        load(samples[["observer", "image", "time", "gaze_x", "gaze_y"]])


def test_the_short_saccades_of_reading_are_not_samples(load):
    word = np.arange(200)
    page = {"observer": 1, "image": 1, "x": 100 + word % 20 * 55, "y": 100 + word // 20 * 60}
    assert len(load(pd.DataFrame(page))) == 200


def test_one_number_for_all_events_leaves_no_gap_but_a_lost_fixation_does(load, rows):
    rows.loc[3, "x"] = np.nan
    blinks = rows[rows.order == 7].assign(type="blink", order=8)
    fixations = rows.assign(type="fixation", order=rows.order + (rows.order > 7))
    assert_frame_equal(load(pd.concat([fixations, blinks])), load(rows))


@pytest.mark.parametrize("values", [("beach", "unclassified"), ("M", "F")])
def test_a_category_that_is_no_event_changes_nothing(load, rows, clean, values):
    assert_frame_equal(load(rows.assign(category=np.where(rows.observer > "P1", *values))), clean)


def test_doubtful_events_are_asked_about(load, rows, clean):
    rows["type"] = np.where(rows.observer > "P1", "fixation", "free")
    with pytest.raises(ValueError, match="may not be eye movements"):
        load(rows)
    assert_frame_equal(load(rows, columns={"event": None}), clean)
    assert "P1" not in set(load(rows, columns={"event": "type"}).observer)
    with pytest.raises(ValueError, match="'saccade', and no fixations"):
        load(rows.assign(type="saccade"))
    with pytest.raises(ValueError, match="'Fijación', 'saccade', and no fixations"):
        load(rows.assign(type=np.where(rows.order % 3, "Fijación", "saccade")))
