"""The MCAP project's own library: `read FILE` decodes a file, `write FILE` makes a bag."""

import collections
import json
import sys

from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from mcap_ros2.writer import Writer

SEPARATOR = "\n" + "=" * 80 + "\n"
MEASUREMENT = SEPARATOR.join(
    ["string kind\nSample sample", "MSG: ward_interfaces/Sample\nfloat32 value\nuint8 charge"]
)
ALARM = "uint8 LOUD=1\nstring<=8 bed\nint16[] history\nfloat64[2] place\nfloat32 score"


def read(file):
    reader = make_reader(file, decoder_factories=[DecoderFactory()], validate_crcs=True)
    topics, last = collections.Counter(), {}
    for _, channel, _, message in reader.iter_decoded_messages():
        topics[channel.topic] += 1
        last[channel.topic] = [message.kind, message.subject, list(message.numbers)]
    print(json.dumps({"profile": reader.get_header().profile, "topics": topics, "last": last}))


def write(file):
    """Twenty seconds in which breathing slows after ten, and the hub notices after fifteen."""
    with Writer(file) as writer:
        measurement = writer.register_msgdef("ward_interfaces/msg/Measurement", MEASUREMENT)
        alarm = writer.register_msgdef("ward_interfaces/msg/Alarm", ALARM)
        for second in range(20):
            now = (1_700_000_000 + second) * 10**9
            values = {"pulse": 70, "breathing": 15 if second < 10 else 5, "skin": 36}
            for kind, value in values.items():
                message = {"kind": kind, "sample": {"value": value, "charge": 90}}
                writer.write_message(f"/ward/{kind}", measurement, message, now)
            score = 0 if second < 15 else 75
            message = {"bed": "7", "history": [1, 2, 3], "place": [1.5, 2.5], "score": score}
            writer.write_message("/ward/alarm", alarm, message, now + 1000)


command, path = sys.argv[1:]
with open(path, "rb" if command == "read" else "wb") as stream:
    {"read": read, "write": write}[command](stream)
