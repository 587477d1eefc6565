# docker build --tag adapta .
# docker run --rm --volume "$PWD/results:/results" adapta run --target sim:fixed --out /results/first
FROM ros:jazzy AS build
RUN apt-get update \
 && apt-get install --yes --no-install-recommends rustup libclang-dev pkg-config \
 && rustup default 1.100.1
WORKDIR /adapta
COPY . .
RUN . /opt/ros/jazzy/setup.sh \
 && colcon build --merge-install --install-base /opt/adapta

FROM ros:jazzy
COPY --from=build /opt/adapta /opt/adapta
ENTRYPOINT ["/ros_entrypoint.sh", "bash", "-c", ". /opt/adapta/local_setup.bash && exec adapta \"$@\"", "adapta"]
CMD ["--help"]
