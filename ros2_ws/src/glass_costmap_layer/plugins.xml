<library path="glass_costmap_layer">
  <class type="glass_costmap_layer::GlassLayer" base_class_type="nav2_costmap_2d::Layer">
    <description>Makes the cells under glass_points lethal, and touches no others.</description>
  </class>
</library>
