rosbag2_bagfile_information:
  compression_format: zstd
  compression_mode: FILE
  custom_data: null
  duration:
    nanoseconds: 259410000000
  files:
  - duration:
      nanoseconds: 259410000000
    message_count: 2050
    path: humble-news2.db3.zstd
    starting_time:
      nanoseconds_since_epoch: 1800000000000200000
  message_count: 2050
  relative_file_paths:
  - humble-news2.db3.zstd
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1800000000000200000
  storage_identifier: sqlite3
  topics_with_message_count:
  - message_count: 260
    topic_metadata:
      name: /vitals/resp_rate
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/Float32
      type_description_hash: 
        RIHS01_7170d3d8f841f7be3172ce5f4f59f3a4d7f63b0447e8b33327601ad64d83d6e2
  - message_count: 230
    topic_metadata:
      name: /vitals/spo2
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/Float32
      type_description_hash: 
        RIHS01_7170d3d8f841f7be3172ce5f4f59f3a4d7f63b0447e8b33327601ad64d83d6e2
  - message_count: 260
    topic_metadata:
      name: /vitals/nibp_systolic
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/Float32
      type_description_hash: 
        RIHS01_7170d3d8f841f7be3172ce5f4f59f3a4d7f63b0447e8b33327601ad64d83d6e2
  - message_count: 260
    topic_metadata:
      name: /vitals/pulse
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/Float32
      type_description_hash: 
        RIHS01_7170d3d8f841f7be3172ce5f4f59f3a4d7f63b0447e8b33327601ad64d83d6e2
  - message_count: 260
    topic_metadata:
      name: /vitals/temperature
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/Float32
      type_description_hash: 
        RIHS01_7170d3d8f841f7be3172ce5f4f59f3a4d7f63b0447e8b33327601ad64d83d6e2
  - message_count: 260
    topic_metadata:
      name: /news2/score
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/UInt8
      type_description_hash: 
        RIHS01_6138bd83d8c3569cb80a667db03cfc1629f529fee79d944c39c34e352e72f010
  - message_count: 260
    topic_metadata:
      name: /news2/band
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/String
      type_description_hash: 
        RIHS01_df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18
  - message_count: 260
    topic_metadata:
      name: /alarms/technical
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/Bool
      type_description_hash: 
        RIHS01_feb91e995ff9ebd09c0cb3d2aed18b11077585839fb5db80193b62d74528f6c9
  version: 8
