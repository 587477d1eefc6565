"""The tester alone, beside a BSN that is started some other way."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.substitutions import PathJoinSubstitution, ThisLaunchFileDir


def generate_launch_description() -> LaunchDescription:
    """Start the whole graph's launch file with a live target as its default."""
    return LaunchDescription(
        [
            DeclareLaunchArgument("target", default_value="ros2", description="the BSN to test"),
            IncludeLaunchDescription(
                PathJoinSubstitution([ThisLaunchFileDir(), "adapta.launch.py"])
            ),
        ]
    )
