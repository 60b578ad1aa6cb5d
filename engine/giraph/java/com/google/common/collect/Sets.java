package com.google.common.collect;

import java.util.HashSet;

public final class Sets {
  private Sets() {}

  public static <E> HashSet<E> newHashSet() { return new HashSet<>(); }
}
