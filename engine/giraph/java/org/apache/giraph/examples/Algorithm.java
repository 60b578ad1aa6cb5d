package org.apache.giraph.examples;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

@Retention(RetentionPolicy.RUNTIME)
public @interface Algorithm {
  String name();

  String description() default "";
}
