# What `--target ros2:bsn2` changes: the names and ranges of rdinizcal/bsn2.
vitals:
  oxygen:
    wire: { topic: /sensor_data/oximeter, node: oximeter_node }
  heart-rate:
    wire: { topic: /sensor_data/ecg, node: ecg_node }
  temperature:
    wire: { topic: /sensor_data/thermometer, node: thermometer_node }
  systolic:
    wire: { topic: /sensor_data/abps, node: abps_node }
  diastolic:
    wire: { topic: /sensor_data/abpd, node: abpd_node }
  glucose:
    wire: { topic: /sensor_data/glucosemeter, node: glucosemeter_node }
    ranges:
      { high-below: [0, 40], medium-below: [40, 55], low: [55, 100],
        medium-above: [100, 125], high-above: [125, 300] }
# Its sensors send the mean of five readings, at 1 Hz.
patient:
  probe: { sensor_lag: 7s }
checks:
  tolerances: { delay: 8s }
link:
  settle: 1s    # two periods of its hub
  service: { name: /get_sensor_reading, type: bsn_interfaces/srv/PatientData }
  reading:
    type: bsn_interfaces/msg/SensorData
    fields: { type: sensor_type, value: sensor_datapoint, battery: battery_level }
  outcome:
    topic: /target_system_data
    type: bsn_interfaces/msg/TargetSystemData
  event:
    type: bsn_interfaces/msg/Event
    hub: central_hub_node
    hub_also: [central_hub]   # its name under `ros2 run`
    activate: [activate, recharge_complete]
    deactivate: [deactivate, recharging, recharge_start]
