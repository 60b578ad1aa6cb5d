package org.apache.hadoop.mapreduce;

public class Mapper<KI, VI, KO, VO> {
  public abstract class Context implements TaskAttemptContext {}
}
