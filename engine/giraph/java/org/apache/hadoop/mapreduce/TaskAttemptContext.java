package org.apache.hadoop.mapreduce;

public interface TaskAttemptContext extends JobContext {
  void progress();

  void setStatus(String status);

  Counter getCounter(Enum<?> name);

  Counter getCounter(String group, String name);
}
