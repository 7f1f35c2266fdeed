from camplan_ros.messages.notices import Notices
from camplan_ros.world.snapshot import SensorReport, Snapshot


def test_what_is_learnt_of_each_sensor_is_told_once_whatever_its_figures():
    told = []
    notices = Notices(told.append)
    for notice in ("", "It sees 9 m.", "It sees 8.5 m.", "", "It is blind behind."):
        reports = SensorReport("rear", 0.0, False, notice=notice), SensorReport("points", 0.0, False)
        for name in ("points", "rear"):
            notices.add_learnt(f"/{name}", name, Snapshot.empty()._replace(sensors=reports))
    assert told == ["/rear: It sees 9 m.", "/rear: It is blind behind."]
