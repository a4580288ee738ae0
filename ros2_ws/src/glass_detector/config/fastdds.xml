<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's shared memory holds 0.5 MB for each process, which one picture overruns.
     This raises it to 16 MB. The launch file gives it to the nodes; give it to the camera too. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>roomy</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="pictures" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>roomy</transport_id>
      </userTransports>
      <!-- By default, a process that misses the first announcements waits 3 s for the next. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement>
            <sec>0</sec>
            <nanosec>500000000</nanosec>
          </leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
