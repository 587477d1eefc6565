rosbag2_bagfile_information:
  compression_format: zstd
  compression_mode: message
  custom_data: null
  duration:
    nanoseconds: 39010000000
  files:
  - duration:
      nanoseconds: 39010000000
    message_count: 80
    path: humble-risk-index-wrong-mean.db3
    starting_time:
      nanoseconds_since_epoch: 1800000000000200000
  message_count: 80
  relative_file_paths:
  - humble-risk-index-wrong-mean.db3
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1800000000000200000
  storage_identifier: sqlite3
  topics_with_message_count:
  - message_count: 40
    topic_metadata:
      name: /vitals/all
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/Float32MultiArray
      type_description_hash: 
        RIHS01_0599f6f85b4bfca379873a0b4375a0aca022156bd2d7021275d116ed1fa8bfe0
  - message_count: 40
    topic_metadata:
      name: /risk
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/Float32
      type_description_hash: 
        RIHS01_7170d3d8f841f7be3172ce5f4f59f3a4d7f63b0447e8b33327601ad64d83d6e2
  version: 8
