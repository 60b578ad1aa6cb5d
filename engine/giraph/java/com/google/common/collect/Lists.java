package com.google.common.collect;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedList;

public final class Lists {
  private Lists() {}

  public static <E> ArrayList<E> newArrayList() { return new ArrayList<>(); }

  @SafeVarargs
  @SuppressWarnings("varargs")
  public static <E> ArrayList<E> newArrayList(E... items) {
    return new ArrayList<>(Arrays.asList(items));
  }

  public static <E> ArrayList<E> newArrayList(Iterable<? extends E> items) {
    ArrayList<E> list = new ArrayList<>();
    items.forEach(list::add);
    return list;
  }

  public static <E> ArrayList<E> newArrayListWithCapacity(int room) {
    return new ArrayList<>(room);
  }

  public static <E> ArrayList<E> newArrayListWithExpectedSize(int room) {
    return new ArrayList<>(room);
  }

  public static <E> LinkedList<E> newLinkedList() { return new LinkedList<>(); }
}
